# Made-up sizes and prices.
- { id: small, monthlyPrice: 20, allocatable: { cpu: 1900m, memory: 3500Mi } }
- { id: medium, monthlyPrice: 38, allocatable: { cpu: 3900m, memory: 7300Mi } }
- { id: large, monthlyPrice: 74, allocatable: { cpu: 7900m, memory: 15Gi } }
- { id: memory, monthlyPrice: 86, allocatable: { cpu: 3900m, memory: 30Gi } }
