{grid: 1, block: 3, args: [{buffer: f32, data: [2, -3, 0]}]}
