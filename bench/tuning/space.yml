# What every tuner may change. Jobs on the cluster add cluster.yml.
spark.default.parallelism:
  choices: [ 2, 4, 8, 16, 32, 64, 200 ]
spark.io.compression.codec:
  choices: [ lzf, snappy, lz4, zstd ]
spark.memory.fraction:
  choices: [ 0.2, 0.3, 0.4, 0.6, 0.8 ]
spark.memory.storageFraction:
  choices: [ 0.1, 0.3, 0.5, 0.7 ]
spark.shuffle.compress:
  choices: [ false, true ]
spark.sql.adaptive.advisoryPartitionSizeInBytes:
  choices: [ 256k, 1m, 4m, 16m, 64m, 256m ]
spark.sql.adaptive.coalescePartitions.minPartitionSize:
  choices: [ 4k, 64k, 1m, 16m ]
spark.sql.adaptive.enabled:
  choices: [ false, true ]
spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold:
  choices: [ 0, 16m, 64m, 256m ]
spark.sql.adaptive.skewJoin.skewedPartitionFactor:
  choices: [ 2, 3, 5, 10 ]
spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes:
  choices: [ 1m, 4m, 16m, 64m, 256m ]
spark.sql.autoBroadcastJoinThreshold:
  choices: [ -1, 1m, 10m, 32m, 64m ]
spark.sql.files.maxPartitionBytes:
  choices: [ 2m, 8m, 32m, 128m, 512m ]
spark.sql.files.openCostInBytes:
  choices: [ 64k, 512k, 4m, 16m ]
spark.sql.inMemoryColumnarStorage.compressed:
  choices: [ false, true ]
spark.sql.shuffle.partitions:
  choices: [ 2, 4, 8, 16, 32, 64, 200, 400 ]
