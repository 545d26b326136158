// Command accesslog writes a made-up day of nginx's combined or JSON log to standard output.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"

	"ratescope/internal/traffic/tune/sample"
)

func main() {
	callers := flag.Int("callers", 400, "how many callers there are")
	hours := flag.Int("hours", 24, "how long the log is")
	keyed := flag.Bool("keyed", false, "write JSON with keys and plans")
	days := flag.Int("days", 1, "how many times the log is repeated, each a day later")
	policy := flag.Int("policy", 0, "write the policy with three plans instead, with so many anonymous requests a minute")
	flag.Parse()
	if *policy > 0 {
		fmt.Print(sample.Policy(*policy, 10**policy))
		return
	}
	out := bufio.NewWriterSize(os.Stdout, 1<<20)
	var line []byte
	requests, write := sample.Requests(1, *callers, *hours), sample.Request.AppendLine
	if *keyed {
		write = sample.Request.AppendKeyedLine
	}
	for day := range int64(*days) {
		for _, request := range requests {
			request.AtMs += day * 24 * 3600 * 1000
			line = write(request, line[:0])
			_, _ = out.Write(line)
		}
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
