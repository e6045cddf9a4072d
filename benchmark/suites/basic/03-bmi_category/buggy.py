def bmi_category(bmi: float):
    """Classify a positive BMI: "underweight" below 18.5, "normal" below 25, "overweight" below 30, else "obese"."""
    if bmi < 18.5:
        return "underweight"
    if bmi <= 25:
        return "normal"
    if bmi < 30:
        return "overweight"
    return "obese"
