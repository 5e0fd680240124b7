"""A learned look at full resolution, for thin parts and holes."""
