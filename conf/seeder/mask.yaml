_target_: vos.seeding.given.MaskSeeder
path: ??? # a mask, a list of masks, or a folder of masks named after their frames
frame: null # the frame number of each mask; null is the first
