{grid: 1, block: 64, args: [{buffer: i32, len: 40}, {scalar: i32, value: 40}]}
