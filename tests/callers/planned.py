"""Runs five jobs with a plan's client, and prints their statuses or why the batch stopped."""

import os
import sys

client, vendor, way = sys.argv[1:]
sys.path.insert(0, os.path.dirname(client))
batch = __import__("batch")
url, key = os.environ["RATESCOPE_URL"], os.environ["KEY"]
path = {"openai": "/v1/chat/completions", "anthropic": "/v1/messages", "github": "/repos/a/b/issues", "graphql": "/graphql"}[vendor]
headers = {"Authorization": f"Bearer {key}"}


def asking(job):
    return {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": f"job {job}"}]}


def sender():
    if way == "plain":
        return lambda job: batch.post(url + path, headers, asking(job))
    if way == "requests":
        import requests
        return lambda job: requests.post(url + path, headers=headers, json=asking(job))
    if vendor == "openai":
        import openai
        create = openai.OpenAI(base_url=url + "/v1", api_key=key, max_retries=0).chat.completions.create
        return lambda job: create(**asking(job))
    if vendor == "anthropic":
        import anthropic
        create = anthropic.Anthropic(base_url=url, api_key=key, max_retries=0).messages.create
        return lambda job: create(**asking(job))
    import github
    return lambda job: github.Github(key, base_url=url, retry=None).get_repo("a/b", lazy=True).create_issue(f"job {job}")


try:
    results = batch.run_batch(range(5), sender())
    print("outcome:", *("error" if result.error or result.status >= 300 else "done" for result in results))
except batch.BillingError as error:
    print("outcome:", error)
