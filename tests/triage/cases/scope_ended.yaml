{grid: 1, block: 1, args: [{buffer: i32, data: [5, 6]}, {buffer: i32, len: 1}]}
