# What `gateway demo` runs when it is given no configuration. The sandbox adds the model and the channels.

people:
  rohit:
    name: Rohit Rao
    slack: U0ROHIT
    email: rohit@example.com
    phone: "+14155550111"
    groups: [dev]
  priya:
    name: Priya Shah
    slack: U0PRIYA
    email: priya@example.com
    phone: "+14155550122"
    groups: [ops]
  sam:
    name: Sam Okafor
    slack: U0SAM
    email: sam@example.com
    phone: "+14155550133"
    groups: [ops]

agents:
  deploybot:
    prompt: |
      You deploy the team's backend, and answer questions about its releases. Be brief.
      If someone asks for a deploy and names no version, offer the recent releases as choices.
    tools: [list_releases, service_status, deploy]

tools:
  list_releases:
    description: List the recent releases, newest first.
    idempotent: true
    http: {method: GET, url: "${TOOLS_URL}/list_releases"}
  service_status:
    description: Show how healthy production is.
    idempotent: true
    http: {method: GET, url: "${TOOLS_URL}/service_status"}
  deploy:
    description: Deploy a release.
    parameters:
      type: object
      properties:
        version: {type: string, description: "A release, such as v1.4.2"}
        env: {type: string, enum: [staging, prod]}
      required: [version, env]
      additionalProperties: false
    http: {url: "${TOOLS_URL}/deploy"}
    approval: {by: [ops], when: 'env == "prod"'}
