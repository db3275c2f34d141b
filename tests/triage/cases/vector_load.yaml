{grid: 1, block: 1, args: [{buffer: f32, len: 8}, {buffer: f32, len: 4}, {scalar: i32, value: 2}]}
