"""Changes and versions, as git has them."""
