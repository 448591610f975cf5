"""The mean of a benchmark's rounds, with its standard error."""

import math
import statistics


class Estimate:
    """Of a fraction, which it prints as a percentage."""

    def __init__(self, values):
        values = list(values)
        self.mean = statistics.mean(values)
        self.error = statistics.stdev(values) / math.sqrt(len(values)) if values[1:] else math.nan

    def __str__(self):
        error = "" if math.isnan(self.error) else f" ± {self.error * 100:.1f}"
        return f"{self.mean * 100:.1f}{error}%"
