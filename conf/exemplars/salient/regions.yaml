_target_: vos.sps.salient.DistinctRegions
