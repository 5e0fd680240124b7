_target_: tests.clips.RedSeeder
frame: 0
