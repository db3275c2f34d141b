{grid: 1, block: 2, args: [{buffer: i32, data: [6, 8]}, {buffer: i32, data: [3, 0]}, {buffer: i32, len: 2}]}
