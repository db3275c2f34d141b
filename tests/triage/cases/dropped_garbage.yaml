{grid: 1, block: 32, args: [{buffer: i32, data: [7]}, {buffer: i32, len: 32}]}
