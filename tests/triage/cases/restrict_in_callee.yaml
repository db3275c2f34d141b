{grid: 1, block: 1, args: [{buffer: i32, data: [1, 2, 3, 4]}, {pointer: 0}]}
