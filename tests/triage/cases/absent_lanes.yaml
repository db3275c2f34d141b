{grid: 1, block: 32, args: [{buffer: i32, data: [1,2,3]}, {buffer: i32, len: 1}, {scalar: i32, value: 3}]}
