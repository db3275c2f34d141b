{grid: 1, block: 1, args: [{buffer: f32, len: 2}, {pointer: 0}]}
