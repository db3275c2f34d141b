{grid: 1, block: 1, args: [{buffer: i32, data: [-2147483648]}]}
