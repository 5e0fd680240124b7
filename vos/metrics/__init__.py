"""The benchmarks' measures, as their official toolkits compute them."""
