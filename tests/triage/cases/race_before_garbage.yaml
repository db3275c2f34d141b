{grid: 1, block: 64, args: [{buffer: i32, len: 32}, {buffer: i32, len: 64}]}
