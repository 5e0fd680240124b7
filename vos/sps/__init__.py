"""SPS (Zhang et al. 2018): finding an object from photos that carry only its category. Nothing here is trained."""
