_target_: vos.seeding.prompt.PromptSeeder
sam: ${sam}
box: null # [left,top,right,bottom] in pixels, or a list of boxes, one for each object
points: null # [[x,y],...] on the object
background: null # [[x,y],...] off it
frame: null # null is the first; with a list, the three above have an entry for each frame
size: 768
