"""What goodput does a job get, and at which intervals is it best?"""
