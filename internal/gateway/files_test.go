package gateway

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
)

func TestEachRecordedFolderDecidesAsItsGatewayDid(t *testing.T) {
	var partlyUnknown []string
	for _, c := range gatewaytest.Cases(t, "") {
		files := []config.File{file("README.md", zone), file("nginx.conf.bak", "server {")}
		for _, name := range slices.Sorted(maps.Keys(c.Files)) {
			files = append(files, file(name, c.Files[name]))
		}
		imported, err := ImportFiles(files, ImportOptions{})
		if err != nil {
			t.Fatalf("%s: %v", c.ID, err)
		}
		if unknown, err := gatewaytest.Compare(imported.Scenario.Servers[0], c.Requests); err != nil {
			t.Errorf("%s: %v", c.ID, err)
		} else if unknown > 0 {
			partlyUnknown = append(partlyUnknown, c.ID)
		}
	}
	if len(partlyUnknown) > 2 {
		t.Errorf("partly unknown: %v", partlyUnknown)
	}
}

func TestWhatATerminalPrintedIsReadAsTheFiles(t *testing.T) {
	const site = "server {\n    location /api/ {\n        " + useZone + "    }\n}\n"
	want := mustImport(t, zone+site).Scenario.Servers[0]
	for _, text := range []string{
		"ana@web-1:~$ cat /etc/nginx/conf.d/api.conf\n" + zone + site + "ana@web-1:~$ ",
		"[root@web-1 nginx]# cat zones.conf\n" + zone + "[root@web-1 nginx]# cat conf.d/api.conf\n" + site + "[root@web-1 nginx]#",
		"PS C:\\nginx> type nginx.conf\r\n" + strings.ReplaceAll(zone+site, "\n", "\r\n"),
		"==> zones.conf <==\n" + zone + "\n==> api.conf <==\n" + site,
		"$ sudo nginx -T\n[sudo] password for ana:\nnginx: the configuration file /etc/nginx/nginx.conf syntax is ok\n" +
			"# configuration file /etc/nginx/nginx.conf:\nhttp {\n" + zone + "include conf.d/*.conf;\n}\n# configuration file /etc/nginx/conf.d/a.conf:\n" + site,
		"./z.conf:3:" + zone + "--\n./a-b.conf-1-server {\n./a-b.conf-2-  location /api/ {\n./a-b.conf:3:    " + useZone + "./a-b.conf-4-  }\n./a-b.conf-5-}\n",
	} {
		if Recognise([]byte(text)) != "nginx" || !decideAlike(mustImport(t, text).Scenario.Servers[0], want) {
			t.Errorf("misread:\n%s", text)
		}
	}
}

func TestGrepsLinesKeepTheirPlacesAndClaimNoRoutes(t *testing.T) {
	const found = "$ grep -rn limit_req /etc/nginx\n/etc/nginx/nginx.conf:12:\t" + zone + "/etc/nginx/sites-enabled/api:30:    " + useZone
	one := mustImport(t, found)
	if said := strings.Join(one.Scenario.Notes, "\n"); !strings.Contains(said, "sites-enabled/api, line 30: Here each address may send 5") || len(one.Warnings()) != 1 {
		t.Error(said)
	}
	two := mustImport(t, found+"/etc/nginx/sites-enabled/api:41:    limit_req zone=a burst=9;\n")
	if table := two.Table.Text(200); len(two.Scenario.Servers[0].Limits) != 2 || !strings.Contains(table, "unknown") || strings.Contains(table, "/1") {
		t.Error(table)
	}
	hap := mustImport(t, "haproxy.cfg:"+stickTable+"haproxy.cfg:"+track+"haproxy.cfg:"+deny)
	if hap.Scenario.Servers[0].Limits[0].Limit != 20 {
		t.Error(hap.Scenario)
	}
}

func TestASiteThatIsSwitchedOffIsNamedAndNotRead(t *testing.T) {
	on := "server { server_name on.test; " + useZone + "}"
	imported, err := ImportFiles([]config.File{
		file("nginx.conf", "http {\n"+zone+"include /etc/nginx/sites-enabled/*;\n}"), file("sites-enabled/on", on), file("sites-available/on", on),
		file("sites-available/off", "server { server_name off.test; "+useZone+"}"),
	}, ImportOptions{})
	if err != nil || !slices.Equal(imported.Sites, []string{"on.test"}) || !strings.HasSuffix(imported.Warnings()[0].Text, ": sites-available/off.") {
		t.Errorf("%v: %+v", err, imported)
	}
	_, err = ImportFiles([]config.File{file("a.conf", zone+useZone), file("b.cfg", stickTable+track+deny)}, ImportOptions{})
	if err == nil || !strings.Contains(err.Error(), "a.conf (nginx), b.cfg (HAProxy)") {
		t.Error(err)
	}
}

// A narrowed policy must decide its site's requests as the whole one does, whatever host they then name.
func TestASiteAloneDecidesAsItDoesAmongTheOthers(t *testing.T) {
	narrowed := 0
	for _, c := range gatewaytest.Cases(t, "") {
		if !strings.HasSuffix(c.ID, "-hosts") {
			continue
		}
		whole := describer(policyOf(mustImport(t, c.Files[c.Main]).Scenario.Servers[0]))
		for _, r := range c.Requests {
			imported, err := Import(c.Files[c.Main], ImportOptions{Site: r.Host})
			if err != nil {
				continue
			}
			narrowed++
			local := r.AsMatched().With("host", "localhost")
			if got, want := describer(policyOf(imported.Scenario.Servers[0]))(&local), whole(r.AsMatched()); got != want {
				t.Errorf("%s, %s %s: got %s, want %s", c.ID, r.Host, r.Path, got, want)
			}
		}
	}
	if _, err := Import(zone+"server { server_name a.test; "+useZone+"}", ImportOptions{Site: "b.test"}); narrowed < 10 || err == nil {
		t.Errorf("%d narrowed, and an unknown site gives %v", narrowed, err)
	}
}

func TestFaultyFilesOfPublicProjectsAreNamed(t *testing.T) {
	if _, err := Import(sample(t, "traefik-v1-labels.yaml"), ImportOptions{}); err == nil || !strings.Contains(err.Error(), "Traefik 1") {
		t.Error(err)
	}
	if failed := mustImport(t, sample(t, "invalid-table-type.cfg")).Fails([]string{"error"}); !slices.Equal(failed, []string{"haproxy.bad_type"}) {
		t.Error(failed)
	}
	if failed := mustImport(t, sample(t, "connection-rate.cfg")).Fails([]string{"unknown"}); !slices.Equal(failed, []string{"unknown"}) {
		t.Error(failed)
	}
	if table := mustImport(t, sample(t, "conn-with-queue-and-static-regex.conf")).Table.Text(200); !strings.Contains(table, "4 in flight") {
		t.Error(table)
	}
}

func TestASiteAloneHasOnlyItsOwnUnknowns(t *testing.T) {
	site := func(name string) string {
		return "server { server_name " + name + "; " + useZone + "include " + name + "-limits.conf; }\n"
	}
	imported, err := Import(zone+site("a.test")+site("b.test"), ImportOptions{Site: "b.test"})
	if err != nil || len(imported.Unknown) != 1 || !strings.Contains(imported.Unknown[0].Says.Text, "b.test") {
		t.Errorf("%v: %+v", err, imported)
	}
}
