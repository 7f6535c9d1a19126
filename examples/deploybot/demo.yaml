about: Ask for a deploy as Rohit, then approve, edit or deny it as Priya. The tags are in the thread before the model is asked.

suggestions:
  - {as: rohit, via: slack, text: deploy the latest backend}
  - {as: rohit, via: slack, text: "which tags are there?"}
  - {as: rohit, via: slack, text: deploy v9.9.9}

tools:
  list_git_tags:
    - {tag: v1.2.3, commit: 9f2c1ab, message: Retry failed payments}
    - {tag: v1.2.2, commit: 41d07e5, message: Fix the search index}
    - {tag: v1.2.1, commit: c88a3f0, message: Add order exports}
  deploy_backend_to_prod: {deployed: "{{ args.tag }}"}

rules:
  - match: '\bdeploy\b.*?(?P<tag>v\d+(\.\d+)*)'
    when: any(results.list_git_tags, .tag == match.tag)
    call: [{tool: deploy_backend_to_prod, args: {tag: "{{ match.tag }}"}}]
  - match: '\bdeploy\b.*?(?P<tag>v\d+(\.\d+)*)'
    when: none(results.list_git_tags, .tag == match.tag)
    say: There is no tag {{ match.tag }}. The latest is {{ results.list_git_tags[0].tag }}.
  - match: '\bdeploy\b.*\b(latest|newest)\b'
    call: [{tool: deploy_backend_to_prod, args: {tag: "{{ results.list_git_tags[0].tag }}"}}]
  - match: '\btags\b'
    say: '{{ join(map(results.list_git_tags, "- **" + .tag + "** " + .message), "\n") }}'
  - after: deploy_backend_to_prod
    when: type(result) == "map"
    say: "**{{ result.deployed }}** is in production."
