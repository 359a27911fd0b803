"""Every range that Ullage gives is meant to hold the truth nine times in ten."""

# 90 % of a normal distribution lies within this many standard deviations of its mean.
Z_90 = 1.645
WIDTH_OF_90 = 2 * Z_90
