grid: 1
block: 64
args: [{buffer: i32, data: [3, 1, 4, 1, 5]}, {buffer: i32, expect: [3, 3, 4, 4, 5]}, {scalar: i32, value: 5}]
