{grid: 1, block: 1, args: [{buffer: i32, data: [1, 2]}, {scalar: i32, value: 0}]}
