package main

import (
	"math/rand/v2"
	"strings"

	"ratescope/internal/response/classifier"
)

// subjects are what a limit may be on. The sentence around a subject is often the same whatever the limit's kind, so only
// the subject tells whether a wait helps. A name that ends in "!" has no plural.
var subjects = []struct {
	label     classifier.Label
	names     string
	sentences []string
}{
	{classifier.Full, "account,address,agent,alarm,alert,alias,API key,app,application,artifact,asset,attachment,backup,board,bookmark,bot," +
		"branch,bucket,calendar,campaign,card,category,certificate,channel,cluster,collaborator,collection,column,contact,container,core," +
		"CPU,credential,custom field,customer,dashboard,database,dataset,deployment,device,disk,document,domain,droplet,emoji,endpoint," +
		"entry,environment,favorite,feed,file,filter,firewall,floating IP,folder,form,friend,function,gateway,GPU,group,guest,host,index," +
		"instance,integration,item,key,label,layer,license,list,listener,load balancer,location,machine,mailbox,member,metric,model," +
		"monitor,namespace,network,node,note,object,organization,page,partition,pin,pipeline,playlist,policy,pool,port,product,profile," +
		"project,property,queue,record,replica,repository,resource,role,room,route,rule,schedule,seat,secret,security group,segment," +
		"server,service,shard,site,snapshot,source,space!,stack,storage!,subnet,subscriber,subscription,table,tag,team,template,tenant," +
		"topic,trigger,tunnel,variable,variant,version,VM,volume,VPC,webhook,widget,workflow,workspace,zone", []string{
		"You cannot create more than 10 {many}", "Your plan allows only 3 {many}", "You already have the maximum of 5 {many}",
		"Cannot add another {one}: limit of 20 reached", "This account may have at most 100 {many}", "No more {many} can be added",
		"Too many {many} on this item",
	}},
	{classifier.Limit, "access,action,API call,attempt,bandwidth!,call,check,command,comment,conversion,download,email,fetch,generation,hit," +
		"image,invitation,invocation,like,login,lookup,message,notification,OTP,ping,poll,post,prompt,pull,push,query,read,refresh,request," +
		"scan,scrape,search,send,sign-in,signup,SMS!,submission,sync,traffic!,transfer,translation,tweet,update,upload,usage!,use," +
		"verification,view,visit,vote,write", []string{
		"You have used all your {many}", "No {many} left", "You are out of {many} for now", "Too many {many} from this IP",
		"Too many {many} requested for this number", "You have made too many {many}",
	}},
	{classifier.Large, "argument,batch size!,body size!,byte,cell,character,clause,complexity!,context length!,CPU time!,date range!,depth!," +
		"dimension,duration!,element,execution time!,expression,file size!,header size!,ID,input length!,length!,line,memory!,nesting!," +
		"offset!,page size!,parameter,payload!,pixel,range!,recipient,recursion!,resolution!,response size!,result,row,size!,step,term," +
		"time!,waypoint,word", []string{
		"The request exceeds the {one} limit", "{one} is over the limit of 1000 for one request", "The query is above the maximum {one}",
	}},
	{classifier.Parallel, "active job,active session,build,client,connection,open connection,parallel run,pending task,running job," +
		"running task,session,stream,thread,worker", []string{"You already have 3 {many} in progress", "All {many} are in use"}},
}

// sharedSentences are said of a subject of any kind.
var sharedSentences = []string{
	"{one} limit reached", "{one} limit exceeded", "{one} quota exceeded", "Too many {many}", "Maximum number of {many} reached",
	"You have reached your {one} limit", "Exceeded the limit of 50 {many}", "Quota exceeded for {many}", "Max {many} exceeded",
	"The number of {many} exceeds the limit", "You have exceeded the allowed number of {many}", "{one} limit has been hit",
}

// subjectMessages puts each subject into a few sentences.
func subjectMessages() (messages []message) {
	for _, kind := range subjects {
		for name := range strings.SplitSeq(kind.names, ",") {
			one, isUncounted := strings.CutSuffix(name, "!")
			many := one
			if !isUncounted {
				many = plural(one)
			}
			random := rand.New(rand.NewPCG(message{text: name}.seed(), 2))
			lists := [][]string{sharedSentences[:2], sharedSentences[2:], kind.sentences}
			if kind.label == classifier.Limit {
				// There are fewer acts than things, and the shared sentences must favour neither.
				lists = append(lists, sharedSentences[:2], sharedSentences[:3], sharedSentences[2:], sharedSentences[2:])
			}
			for _, sentences := range lists {
				text := strings.NewReplacer("{one}", one, "{many}", many).Replace(sentences[random.IntN(len(sentences))])
				messages = append(messages, message{"subjects", "subjects", text, kind.label})
			}
		}
	}
	return messages
}

func plural(noun string) string {
	switch {
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ey") && !strings.HasSuffix(noun, "ay"):
		return noun[:len(noun)-1] + "ies"
	case strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "x") || strings.HasSuffix(noun, "ch") || strings.HasSuffix(noun, "sh"):
		return noun + "es"
	}
	return noun + "s"
}
