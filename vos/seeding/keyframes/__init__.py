"""The default seeder: the judge says where objects are, and SAM gives each its mask."""

from vos.seeding.keyframes.seeder import KeyframeSeeder

__all__ = ["KeyframeSeeder"]
