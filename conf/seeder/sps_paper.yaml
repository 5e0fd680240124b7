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
partners: 35 # eq. 16 pairs a frame with every other; so many count, at any length
tau: 0.5
selected: 0.3 # the selected region's own share of the first votes
consensus:
  _target_: vos.sps.voting.Consensus
  reach: 15 # frames each way
  neighbours: 20
  iterations: 10
  restart: 0.1 # of the first votes, mixed back in at each iteration
  components: 30 # of the deep features, in a superpixel's descriptor
  colour: 3.0 # the weights of its other parts
  position: 0.5
  speed: 0.6
threshold: 0.27 # of a frame's highest vote
crf: true # ends the refinement
doubt: 0.07 # the least probability that it is given for either label
blur: 3.0 # pixels by which the superpixels' edges are softened for it
flow_gap: 1
last_step: refinement # best, voting, selection or refinement
