package match

// otherAddress is one that no policy is likely to single out, from a range that is kept for documentation.
const otherAddress = "198.51.100.77"
