package language

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
)

func TestWaits(t *testing.T) {
	for text, want := range map[string]float64{
		"Espere treinta y cinco segundos":              35,
		"Aguarde 1 hora e 30 minutos":                  5400,
		"Bitte eine halbe Stunde warten":               1800,
		"Warten Sie 2 Min. 30 Sek.":                    150,
		"Patientez 1,5 seconde":                        1.5,
		"Подождите минуту":                             60,
		"Poczekaj od 5 do 10 minut":                    600,
		"请等待三十秒":                                       30,
		"あと５分お待ちください":                                  300,
		"20초 동안 기다려 주세요":                               20,
		"انتظر دقيقتين":                                120,
		"لطفاً ۴۵ ثانیه صبر کنید":                      45,
		"2 saat bekleyin":                              7200,
		"กรุณารอ 15 วินาที":                            15,
		"Subiri sekunde 40":                            40,
		"El enlace caduca en 10 minutos":               0,
		"Der Code ist 5 Minuten gültig":                0,
		"Massimo 100 richieste ogni 15 minuti":         0,
		"3月1日に再度お試しください":                               0,
		"Повторите в 10:30":                            0,
		"The link in your message expires in 1 minute": 0,
	} {
		if got := Read(text).Wait; got.Seconds != want {
			t.Errorf("%s: got %+v, want %v", text, got, want)
		}
	}
}

func TestTopicsAndPeriods(t *testing.T) {
	for text, want := range map[string]Meaning{
		"Te veel verzoeken per minuut": {Topic: Limited, Period: 60},
		"Quota épuisé, revenez demain": {Topic: QuotaSpent, Period: day},
		"Trop de requêtes (more)":      {Topic: Limited},
		"Saldo insuficiente":           {Topic: NoCredit},
		"Слишком много одновременных загрузок": {Topic: TooManyOpen},
		"服务器繁忙":                                   {Topic: Busy},
		"Il limite mensile è di 900 chiamate":     {Topic: NamesLimit, Period: 30 * day},
		"Limite atingido":                         {Topic: MetLimit},
		"Demasiados destinatarios":                {},
		"Die Dateigröße hat das Limit erreicht":   {},
		"You have sent too many requests per day": {},
	} {
		if got := Read(text); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestEveryLanguageOfARefusalCanAskForAWait(t *testing.T) {
	found := map[string]kind{}
	for _, e := range foreign() {
		found[e.language] |= e.kind
	}
	for language, kinds := range found {
		if kinds.has(cues) && !(kinds.has(many) && kinds.has(again) && kinds.has(unit|unitFirst)) {
			t.Errorf("%s lacks “too many”, “try again” or units", language)
		}
	}
}

// Every embed downloads the tables.
func TestTheTablesStaySmall(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write([]byte(cldrTable + wordsTable)); err != nil || writer.Close() != nil || packed.Len() > 70_000 {
		t.Errorf("%d bytes gzipped (%v)", packed.Len(), err)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"Warten Sie 2 Min. 30 Sek.", "10時30分に再度", "é\xff.1,", strings.Repeat("ожидание ", 100) + "; ещё"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if wait := Read(text).Wait; wait.Seconds < 0 || !strings.Contains(text, wait.Written) {
			t.Errorf("%+v", wait)
		}
	})
}
