_target_: vos.seeding.given.TruthSeeder
data: ${data}
