from adversarial_validator.cli import main

main()
