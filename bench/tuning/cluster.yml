spark.cores.max:
  choices: [ 4, 8, 12, 16, 24, 32 ]
spark.executor.cores:
  choices: [ 4, 8, 16 ]
spark.executor.memory:
  choices: [ 1g, 2g, 4g, 8g, 16g ]
spark.locality.wait:
  choices: [ 0s, 3s ]
