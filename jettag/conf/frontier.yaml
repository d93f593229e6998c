# Example: jettag frontier out=outputs
out: outputs
