{grid: 1, block: 1, args: [{buffer: i32, data: [9000000, 1, 2]}, {buffer: i32, len: 1}]}
