defaults:
  - finished
  - _self_

frame: null # the frame that is drawn on, or from which on an object is deleted, merged or split off
object: null # its id; drawing with none, or with one that is not in use, adds an object

box: null # [left,top,right,bottom] round the object, in pixels
points: null # [[x,y],...] on regions to add
background: null # [[x,y],...] on regions to remove
mask: null # a file with the object's whole mask on that frame
keep: null # true adds points to the present mask and false replaces it; null adds a new region that touches it
reach: null # the most frames to track again on each side; null is as far as the change reaches

delete: false
merge: null # the id of the object that takes this one in
split: false # true gives the object a new id from `frame` on
category: null # the object's name in exports
undo: false # true takes back the video's last fix
