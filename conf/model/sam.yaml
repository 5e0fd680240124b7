kind: sam
name: ${sam}
