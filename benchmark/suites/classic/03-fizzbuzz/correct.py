def fizzbuzz(n: int):
    """For a positive n, return "FizzBuzz" if it is a multiple of both 3 and 5, "Fizz" for other multiples of 3, "Buzz" for other multiples of 5, else n as a string."""
    if n % 15 == 0:
        return "FizzBuzz"
    if n % 3 == 0:
        return "Fizz"
    if n % 5 == 0:
        return "Buzz"
    return str(n)
