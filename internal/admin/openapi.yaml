openapi: 3.1.0
info: {title: gateway admin API, version: "1"}
