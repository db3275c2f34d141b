{grid: 1, block: 2, args: [{buffer: f32, data: [0.5, 1]}, {buffer: u8, len: 2}]}
