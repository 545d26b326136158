package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"ratescope/templates"
)

const shellEntry = "playground/shell/main.ts"

func init() { siteEntries = append(siteEntries, shellEntry) }

// pageFolder is one folder of playground/pages: its page.json, and a main.ts that defines rs-NAME-page.
type pageFolder struct {
	Order int
	// Nav is the question that the page answers.
	Nav, Title, Lede string
	// Opens lists the kinds of file that go to this page, wherever they are dropped.
	Opens []string
	name  string
}

func (f pageFolder) path() string {
	if f.name == "home" {
		return "index.html"
	}
	return f.name + "/index.html"
}

func readPageFolders() ([]pageFolder, error) {
	files, _ := filepath.Glob("playground/pages/*/page.json")
	folders := make([]pageFolder, len(files))
	for i, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		folders[i].name = filepath.Base(filepath.Dir(file))
		if err := json.Unmarshal(data, &folders[i]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(folders, func(a, b pageFolder) int { return a.Order - b.Order })
	return folders, nil
}

func renderPages(b *build) error {
	folders, err := readPageFolders()
	if err != nil {
		return err
	}
	shell := templates.Page{SharedScript: b.bundles[shellEntry]}
	shell.Stylesheet, err = writeStylesheet("site", "internal/figure/svg/theme.css", "web/controls.css", "playground/site.css")
	if err != nil {
		return err
	}
	for _, folder := range folders {
		link := templates.Link{Text: folder.Nav, Path: folder.path(), Opens: strings.Join(folder.Opens, " ")}
		shell.Navigation = append(shell.Navigation, link)
	}
	for _, folder := range folders {
		page := shell
		page.Title, page.Lede, page.Section = folder.Title, folder.Lede, folder.path()
		page.Script = b.bundles["playground/pages/"+folder.name+"/main.ts"]
		if folder.name != "home" {
			page.Root = "../"
		}
		content, err := pageContent(page, folder.name)
		if err != nil {
			return err
		}
		if err := renderFile(filepath.Join(siteDir, folder.path()), content); err != nil {
			return err
		}
	}
	return copyFile("playground/icon.svg", filepath.Join(siteDir, "icon.svg"))
}

func pageContent(page templates.Page, name string) (templ.Component, error) {
	switch name {
	case "home":
		return homePage(page)
	case "guide":
		return guidePages(page)
	case "extension":
		return templates.Install(page), nil
	}
	return templates.App(page, name), nil
}
