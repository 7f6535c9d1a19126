listen: 127.0.0.1:0
models:
  default: {name: local, base_url: "${SHOP_MODEL_URL}"}
people:
  ada: {name: Ada, phone: "+14155550111"}
  max: {name: Max, slack: U0MAX}
agents:
  clerk: {prompt_file: prompt.md, tools: [refund]}
tools:
  refund: {approval: {by: [max]}}
