"""What if the inputs are off? Ranges and drift, and the forecasts over them."""
