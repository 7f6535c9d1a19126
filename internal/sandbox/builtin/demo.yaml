about: Ask for a deploy as Rohit, then become Priya, who is in ops, and approve it.

suggestions:
  - {as: rohit, via: slack, text: deploy v1.4.2 to prod}
  - {as: rohit, via: slack, text: ship something to staging}
  - {as: rohit, via: email, subject: Releases, text: "What are the latest releases?"}
  - {as: rohit, via: sms, text: "How is prod?"}
  - {as: rohit, via: dm, text: "ask Priya by sms: Can I deploy during the sale?"}
  - {as: rohit, via: sms, text: remind me in 10 seconds to stretch}

tools:
  list_releases:
    - {version: v1.4.2, notes: Fixes the checkout timeout}
    - {version: v1.4.1, notes: Faster search}
    - {version: v1.4.0, notes: Saved carts}
  service_status: {healthy: 12, instances: 12, errors: 0.02%}
  deploy: {version: "{{ args.version }}", env: "{{ args.env }}", instances: "{{ args.env == 'prod' ? 12 : 2 }}"}

rules:
  - match: '^(?:please |can you )?(?:deploy|ship|roll out)\b.*?(?P<version>v\d+(?:\.\d+)*)'
    call:
      - {tool: deploy, args: {version: "{{ match.version }}", env: "{{ lower(text) contains 'staging' ? 'staging' : 'prod' }}"}}
  - match: '^(?:please |can you )?(?:deploy|ship|roll out)\b'
    call: [{tool: list_releases}]
  - after: list_releases
    when: last(messages) matches '(?i)deploy|ship|roll out'
    call:
      - {tool: contact_human, args: {message: "Which release?", wait: answer, choices: "{{ map(result, .version) }}"}}
  - match: '(?P<version>v\d+(?:\.\d+)*)'
    when: question == "Which release?"
    call: &chosen
      - tool: deploy
        args:
          version: "{{ match.version }}"
          env: "{{ lower(findLast(messages, # matches '(?i)deploy|ship|roll out') ?? '') contains 'staging' ? 'staging' : 'prod' }}"
  - after: contact_human
    match: '^They chose: (?P<version>v[\d.]+)'
    call: *chosen
  - after: deploy
    when: type(result) == "map"
    say: "**{{ result.version }}** is live on {{ result.env }}. All {{ result.instances }} instances are healthy."

  - match: '^(?:what|which|list|show|any)\b.*\b(releases?|versions?)\b|^releases'
    call: [{tool: list_releases}]
  - after: list_releases
    say: |
      The latest releases:

      {{ join(map(result, "- **" + .version + "**: " + .notes), "\n") }}
  - match: '^(?:how|is|what)\b.*\b(prod|production|status|healthy?)\b|^status'
    call: [{tool: service_status}]
  - after: service_status
    say: "Prod is fine: {{ result.healthy }} of {{ result.instances }} instances healthy, {{ result.errors }} errors."
  - match: '^(hi|hello|hey|help)\b'
    say: Hello, {{ split(from, " ")[0] }}. I can list releases, check on prod, and deploy. Try "deploy v1.4.2 to prod".
