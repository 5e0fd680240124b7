# The paper's SPS, which seeds every frame; docs/papers.md lists our departures. experiment=sps uses it.
defaults:
  - flow: dis
  - _self_

_target_: vos.sps.seeder.SpsSeeder
exemplars: ??? # a bank, a folder of photos, a folder of either for each category, or VOCdevkit
category: null # null takes the dataset's
builder: ${exemplars}
cache: ${cache}
matcher:
  _target_: vos.sps.matching.Matcher
  neighbours: 200 # K
  cues: both # appearance, context or both
  keep: 30
keyframes: 12 # frames that are selected jointly
weight: 3 # lambda
tau: 0.5
threshold: 0.42 # of a frame's highest vote
flow_gap: 1
last_step: refinement # best, voting, selection or refinement
