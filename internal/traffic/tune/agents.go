package tune

import (
	"strings"

	"ratescope/internal/traffic/source/accesslog"
)

const maxAgentLength = 300

// maxAgents is how many user agents are told apart: whole, and without their numbers. Together they fit in 16 bits.
// As with routes, a log that has more loses the same detail from all of them.
var maxAgents = [...]int{55_000, 10_000}

// blurred is an agent as it is at a level: 0 is whole, 1 has no numbers, and 2 says only whether it is a monitor's.
func blurred(agent string, level int) string {
	if level == 0 || agent == "" {
		return agent
	}
	lower := strings.ToLower(agent)
	for _, name := range monitorAgents {
		if strings.Contains(lower, name) {
			return name + "…"
		}
	}
	if level == len(maxAgents) {
		return "…"
	}
	var text []byte
	for i := range len(agent) {
		if agent[i]-'0' > 9 {
			text = append(text, agent[i])
		} else if i == 0 || agent[i-1]-'0' > 9 {
			text = append(text, '*')
		}
	}
	return string(text)
}

func (s *Shard) agent(e *accesslog.Entry) uint16 {
	e.Agent = e.Agent[:min(len(e.Agent), maxAgentLength)]
	if number, known := s.agents.find(e.Agent); known {
		return uint16(number)
	}
	text, key := blurred(e.AgentText(), s.agentLevel), string(e.Agent)
	if s.agentLevel > 0 {
		key = "\x00" + text
	}
	number := s.agents.add(key)
	if int(number) == len(s.agentTexts) {
		s.agentTexts = append(s.agentTexts, text)
		if s.agentsAtLevel++; s.agentLevel < len(maxAgents) && s.agentsAtLevel > maxAgents[s.agentLevel] {
			s.agentLevel, s.agentsAtLevel = s.agentLevel+1, 0
		}
	}
	return uint16(number)
}

// agentLevel is the least at which some shards have few enough agents between them.
func agentLevel(shards []*Shard) (level int) {
	for _, shard := range shards {
		level = max(level, shard.agentLevel)
	}
	for ; level < len(maxAgents); level++ {
		var seen numbering
		for _, shard := range shards {
			for i, text := range shard.agentTexts[1:] {
				// A shard counts whole agents as they are logged, with their escapes.
				if level == 0 {
					text = shard.agents.text(i + 1)
				}
				seen.add(blurred(text, level))
			}
		}
		if seen.count() <= maxAgents[level] {
			break
		}
	}
	return level
}
