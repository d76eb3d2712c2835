# Every grid of the replication. docs/workflow.md explains the format.
# `quick` must stay a subset of `paper`, so that CI can compare them row by row.
scale: quick

quick:
  fig5_top_left:
    grid: {ambient_dim: 100000, delta_prime: [1, 5, 10, 15, 20, 30, 40], rows: [6, 10, 15, 20, 25, 30]}
    trials: {admm-2013: 5, exact: 1}
    shard_size: 130
  fig5_top_right:
    grid: {ambient_dim: [158, 1000, 3162, 10000, 31623, 100000, 1000000], rows: [6, 9, 12, 16, 22, 30]}
    trials: {admm-2013: 5, exact: 1}
    shard_size: 130
  fig5_time:
    grid: {ambient_dim: [100, 2000, 6000], rows: 20}
    trials: {admm-2013: 1, exact: 1}
  fig6_left:
    grid: {subjects: [2, 3, 5, 8, 10], rows: [5, 12, 28, 65, 2016]}
    trials: {admm-2013: 2}
  fig6_time:
    grid: {subjects: [2, 5], rows: 65}
    trials: {admm-2013: 1}

paper:
  fig5_top_left:
    grid: &top_left
      ambient_dim: 100000
      delta_prime: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
        24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40]
      rows: &rows [6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27,
        28, 29, 30]
    trials: {admm-2013: 100, exact: 10}
    shard_size: 2000
  fig5_top_right:
    grid: &top_right
      ambient_dim: [158, 200, 251, 316, 398, 501, 631, 794, 1000, 1259, 1585, 1995, 2512, 3162, 3981,
        5012, 6310, 7943, 10000, 12589, 15849, 19953, 25119, 31623, 39811, 50119, 63096,
        79433, 100000, 125893, 158489, 199526, 251189, 316228, 398107, 501187, 630957,
        794328, 1000000, 1258925]
      rows: *rows
    trials: {admm-2013: 100, exact: 10}
    shard_size: 2000
  fig5_time:
    grid: {ambient_dim: [100, 2000, 4000, 6000, 8000, 10000], rows: 20}
    trials: {admm-2013: 10, exact: 10}
  fig6_left:
    grid: &faces
      subjects: [2, 3, 5, 8, 10]
      rows: [5, 8, 12, 18, 28, 43, 65, 100, 154, 237, 363, 557, 856, 1313, 2016]
    trials: {admm-2013: 812, exact: 10}
    shard_size: 600
  fig6_time:
    grid: {subjects: [2, 3, 5, 8, 10], rows: 65}
    trials: {admm-2013: 3}
