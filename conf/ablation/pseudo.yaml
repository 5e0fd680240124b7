# @package _global_
seeder:
  growth: 0
